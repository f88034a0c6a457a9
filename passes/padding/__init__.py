"""Gives static shapes to tensors of bounded size: each is padded to its bound, and masked.

Padding may hold anything, NaN included, and so may its cotangent. So a rule masks an operand whose
padding could reach a real element, and a result whose padding a real element could reach. Masks
are selects, which are their own transposes, so the derivatives of every order are right too.
"""
