rafter_test(project)
