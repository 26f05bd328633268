"""From the networks' outputs to votes, trades and figures."""

import warnings

# backtesting.py says this on import, of plots that gansignal does not draw.
warnings.filterwarnings("ignore", "Jupyter Notebook detected")
