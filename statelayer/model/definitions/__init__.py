"""The five kinds of definition: how each is written, checked and compiled."""
