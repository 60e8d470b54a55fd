rafter_test(profile rafter_store rafter_merge rafter_report rafter_record
  UNTIMED Doubts Estimates Query Secrets Versions)
