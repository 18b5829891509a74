"""Kernel regression with manifold regularisation (Mazzoleni, Scandella and Previdi, 2018).

`ridge` solves it and `tuning` chooses its hyperparameters. `compensation` applies it to a stream's conditions, and
`identification` to a dynamic system. Nothing is imported here, because scoring needs only `compensation`.
"""
