import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/** Runs Hadoop's own word count classes in local mode, once for each line of arguments in a file. */
public class StockWordCount {
    public static void main(String[] args) throws Exception {
        for (String line : Files.readAllLines(Paths.get(args[0]))) {
            if (!count(line.split(" "))) {
                System.exit(1);
            }
        }
    }

    private static boolean count(String[] args) throws Exception {
        Configuration settings = new Configuration();
        settings.set("mapreduce.framework.name", "local");
        settings.set("hadoop.tmp.dir", Paths.get("tmp").toAbsolutePath().toString());
        settings.set("mapreduce.jobtracker.staging.root.dir", "${hadoop.tmp.dir}/staging");
        settings.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 50);
        String[] paths = new GenericOptionsParser(settings, args).getRemainingArgs();

        Job job = Job.getInstance(settings);
        job.setMapperClass(TokenCounterMapper.class);
        job.setCombinerClass(IntSumReducer.class);
        job.setReducerClass(IntSumReducer.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(IntWritable.class);
        int last = paths.length - 1;
        FileOutputFormat.setOutputPath(job, new Path(paths[last]));
        for (int i = 0; i < last; i++) {
            FileInputFormat.addInputPath(job, new Path(paths[i]));
        }
        return job.waitForCompletion(false);
    }
}
