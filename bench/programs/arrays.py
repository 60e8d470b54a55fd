import numpy

random = numpy.random.default_rng(1)
matrix = random.random((1500, 1500))
values = random.random(5_000_000)
for step in range(20):
    product = matrix @ matrix
    curve = numpy.exp(values) * 2 + values
    ordered = numpy.sort(values[:1_000_000])
print(product.sum(), curve.sum(), ordered[5])
