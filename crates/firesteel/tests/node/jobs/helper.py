def look_up(key):
    prices = {"tea": 3}
    return prices[key]


def outgrow_pod(_):
    """Fills the pod's memory with a file, so that the kernel kills its largest process, the JVM."""
    with open("/hoard/file", "wb") as file:
        while True:
            file.write(b"x" * (1 << 20))
