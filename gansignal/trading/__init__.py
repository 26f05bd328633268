"""Votes -> accounts and figures. It knows nothing of networks."""

import warnings

# backtesting.py says this on import, of plots that gansignal does not draw.
warnings.filterwarnings("ignore", "Jupyter Notebook detected")
