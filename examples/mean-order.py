"""A Python job: the number of orders and the mean amount for each customer."""

input = "csv"


def map(row):
    yield row["customer"], (1, int(row["cents"]))


def combine(a, b):
    return a[0] + b[0], a[1] + b[1]


def reduce(customer, totals):
    for orders, cents in totals:
        yield customer, {"orders": orders, "mean": cents / orders}
