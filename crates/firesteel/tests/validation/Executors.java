import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.k8s.KubernetesExecutorConf;
import org.apache.spark.resource.ResourceProfile$;
import org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBuilder;
import scala.Option;

/** Reads one conf a line, as JSON, and prints the executor pod that Spark builds for it, or why Spark refuses. */
class Executors {
  public static void main(String[] arguments) throws Exception {
    // The client only parses templates, and sends nothing.
    var config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:1");
    var client = new KubernetesClientBuilder().withConfig(config).build();
    var security = new SecurityManager(new SparkConf(false), Option.empty(), null);
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (var line : lines.lines().toList()) {
      var conf = new SparkConf(false).set("spark.driver.host", "driver").set("spark.app.name", "job");
      Map<?, ?> settings = Serialization.jsonMapper().readValue(line, Map.class);
      settings.forEach((key, value) -> conf.set((String) key, (String) value));
      try {
        ResourceProfile$.MODULE$.clearDefaultProfile();
        var profile = ResourceProfile$.MODULE$.getOrCreateDefaultProfile(conf);
        var executor = new KubernetesExecutorConf(conf, "job-0", "1", Option.empty(), 0);
        var built = new KubernetesExecutorBuilder().buildFromFeatures(executor, security, client, profile).pod();
        built.pod().getSpec().getContainers().add(built.container());
        System.out.println(Serialization.jsonMapper().writeValueAsString(built.pod()));
      } catch (Exception refusal) {
        System.out.println(Serialization.jsonMapper().writeValueAsString(refusal.toString()));
      }
    }
    System.exit(0);
  }
}
