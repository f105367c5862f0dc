"""Parts that plugins build on. The kernel imports none of them."""
