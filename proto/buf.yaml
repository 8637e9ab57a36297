version: v2
lint:
  use:
    - STANDARD
breaking:
  use:
    - FILE
  except:
    # The level tells a client which calls it may repeat, and changes nothing on the wire. The
    # first release marked none. tests/client/test_calls.py pins the calls that are repeated.
    - RPC_SAME_IDEMPOTENCY_LEVEL
