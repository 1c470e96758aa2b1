"""Every option, defined once. Commands, the Nextflow schema and the Galaxy tools are held to these."""
