"""The passes that rewrite loops, and the analyses that they share."""
