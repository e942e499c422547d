"""The methods by name. This imports no numpy, so the command line can list them."""

# Each method's module in this package, and its class there.
HOMES = {
    "dbscan-td": ("dbscan_td", "DbscanTd"),
    "td": ("td", "Td"),
    "nn": ("knn", "Nn"),
    "knn": ("knn", "Knn"),
    "wknn": ("knn", "Wknn"),
    "mwknn": ("mwknn", "Mwknn"),
    "rank": ("rank", "Rank"),
    "svm": ("svm", "Svm"),
    "gpr": ("gpr", "Gpr"),
}
METHODS = tuple(HOMES)
DEFAULT_METHOD = "dbscan-td"
