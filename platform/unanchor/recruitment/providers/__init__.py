"""Where participants come from: one folder for each provider."""
