"""An analysis as tables, figures and one HTML page."""
