"""Every public name has a docstring with an example, which runs by itself as it is printed."""

import doctest
import inspect
import re

import pytest

import ckmeans

pytestmark = pytest.mark.usefixtures("scratch_folder_and_figures")


def public_names(module):
    yield module.__name__, module
    for name in module.__all__:
        found = getattr(module, name)
        if inspect.ismodule(found):
            yield from public_names(found)
        else:
            yield f"{module.__name__}.{name}", found


PUBLIC = dict(public_names(ckmeans))
ESTIMATORS = [name for name, found in PUBLIC.items() if hasattr(found, "fit")]


def run_example(name):
    """Return the variables that the example left."""
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", {}, name, None, None)
    assert test.examples, f"{name} needs a docstring with an example."
    assert not any(doctest.SKIP in example.options for example in test.examples)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
    return test.globs


def listed(name, section):
    """The names in one section of a numpydoc docstring."""
    text = inspect.getdoc(PUBLIC[name]).split(f"{section}\n{'-' * len(section)}\n")[1]
    entries = re.findall(r"^\w+(?:, \w+)*", text.split("\n\n")[0], re.MULTILINE)
    return set(", ".join(entries).split(", "))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name):
    run_example(name)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_has_the_parameters_and_attributes_that_it_lists(name):
    model = run_example(name)["model"]
    assert listed(name, "Parameters") == set(model.get_params())
    assert listed(name, "Attributes") <= {*vars(model), *dir(type(model))}
