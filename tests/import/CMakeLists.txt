rafter_test(import rafter_import rafter_report rafter_store rapidcheck
  UNTIMED NsightCompute RealExports)
