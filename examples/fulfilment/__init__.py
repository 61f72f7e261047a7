"""The fulfilment chain: request, delivery, acceptance, settlement."""
