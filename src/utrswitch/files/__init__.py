"""Text, tables, BED and writes that are whole or nothing."""
