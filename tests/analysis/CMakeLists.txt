rafter_test(analysis rafter_analysis rafter_record UNTIMED Accounts CoreModel Flags Nesting Pages Prediction)
