"""The plain queryset behind a cached query."""


def run_uncached(query, *arguments, **constants):
    built = query.build(*arguments, **constants)
    if isinstance(built, tuple):
        queryset, values = built
        return queryset.update(**values)
    return list(built)
