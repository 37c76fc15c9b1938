"""Plain links, with no service behind them."""
