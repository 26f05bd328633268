"""A file as typed columns, whatever its format or spelling. It serves prices and fit alike."""
