rafter_test(launch rafter_attribute UNTIMED Plan Join Launchers Sockets)
