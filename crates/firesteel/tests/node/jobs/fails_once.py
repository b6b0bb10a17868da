import os

if os.environ["SPARK_APPLICATION_ID"].split("-")[-2] == "0":
    raise ValueError("first try")
