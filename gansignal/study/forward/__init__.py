"""The forward record: its log, what is kept beside the log, and its figures."""
