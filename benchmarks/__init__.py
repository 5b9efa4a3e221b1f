"""Speed against other tools. docs/performance.md has the method and the figures."""
