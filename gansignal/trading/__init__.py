"""From the networks' outputs to votes, trades and figures."""
