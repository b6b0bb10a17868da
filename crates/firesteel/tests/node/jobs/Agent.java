import java.nio.file.Files;
import java.nio.file.Path;

/** Stands in for Prometheus' exporter. Like it, this takes `PORT:FILE`, and stops the JVM if that file is missing. */
public class Agent {
  public static void premain(String argument) throws Exception {
    System.setProperty("rules", Files.readString(Path.of(argument.split(":")[1])));
  }
}
