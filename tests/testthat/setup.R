# The tests neither read nor change the tuning of whoever runs them.
withr::local_envvar(R_USER_CACHE_DIR = tempfile(), .local_envir = teardown_env())
