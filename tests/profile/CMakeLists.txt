rafter_test(profile rafter_store rafter_report rafter_record UNTIMED Estimates Query Versions)
