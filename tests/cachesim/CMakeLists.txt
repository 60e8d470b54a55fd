rafter_test(cachesim rapidcheck)
