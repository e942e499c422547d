"""The methods by name. This imports no numpy, so the command line can list them."""

# Each method's module in this package, and what builds it there.
BUILDERS = {
    "extended": ("extended.build", "build"),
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
METHODS = tuple(BUILDERS)
DEFAULT_METHOD = "extended"
