"""Which changed lines a test, a route, a page or a console script ran."""
