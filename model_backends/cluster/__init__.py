"""In-process models, spread over the actors of a Ray cluster. Needs the `ray` extra.

A call goes from `model` through `bridge` to `driver`, whose `fleet` picks a `worker`.
"""
