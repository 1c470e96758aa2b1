"""The sample sheet, the contrasts, their design matrices and plan.json."""
