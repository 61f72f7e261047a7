"""statelayer beside its peers, on one throwaway PostgreSQL. `docs/performance.md` gives the method and the figures."""
