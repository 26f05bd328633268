"""The forward record of `vote --log`: the log, the state that is kept beside it, and its results."""
