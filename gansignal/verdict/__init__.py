"""Do the settings differ, and is there an edge? Time is resampled, never seeds: luck lies in the market."""
