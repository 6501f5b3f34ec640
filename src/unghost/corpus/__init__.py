"""The records, the run folder, and readers for tables and other tools' logs."""
