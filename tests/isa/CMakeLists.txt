rafter_test(isa rafter_isa)
