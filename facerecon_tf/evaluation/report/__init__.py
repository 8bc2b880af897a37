"""The reproduction's tables and figures, made from the result records."""
