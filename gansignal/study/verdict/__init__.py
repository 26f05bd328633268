"""A sweep's verdict, with its settings named."""
