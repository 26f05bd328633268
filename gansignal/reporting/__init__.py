"""What users read: terminal tables, output files and HTML reports."""
