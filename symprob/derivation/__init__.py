"""Step-by-step solutions: verified steps, rewrite rules and the strategies that select them."""
