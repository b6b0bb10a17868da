package org.apache.spark.examples;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Stands in for Spark's example of the same name, which PyPI's package leaves out.
 *
 * <p>Kubeflow's manifest asks for 5,000 slices, so a slice must cost next to nothing: the work is
 * the same in total however it is sliced, and there is no query for every task to unpack.
 */
public class SparkPi {
  private static final int STRIPS = 100_000;

  public static void main(String[] args) {
    int slices = args.length == 0 ? 2 : Integer.parseInt(args[0]);
    List<Integer> strips = IntStream.range(0, STRIPS).boxed().collect(Collectors.toList());
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Spark Pi"))) {
      double quarter = spark.parallelize(strips, slices).map(SparkPi::area).fold(0.0, Double::sum);
      System.out.println("Pi is roughly " + 4 * quarter);
    }
  }

  /** The area of one upright strip of a quarter of the unit circle. */
  private static double area(int strip) {
    double middle = (strip + 0.5) / STRIPS;
    return Math.sqrt(1 - middle * middle) / STRIPS;
  }
}
