"""The one adapter to sympy. No other package imports it, and this one imports no other."""
