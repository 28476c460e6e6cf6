"""The closure LP, solved by HiGHS."""
