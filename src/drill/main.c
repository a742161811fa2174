/* lastcall-drill: stops a worker at many moments, and checks that its work survives each. */
#include "drill/drill.h"
#include "drill/fatal.h"
#include "drill/report.h"

#include <errno.h>
#include <string.h>

int main(int argc, char **argv)
{
    static struct options options;
    static struct drill drill = {.options = &options};
    static struct findings findings;

    options_read(&options, argc, argv);

    /* Opened now, so that a bad path does not waste a whole drill. */
    FILE *json = options.json_path ? fopen(options.json_path, "we") : NULL;

    if (options.json_path && !json)
        fatal("cannot write %s: %s", options.json_path, strerror(errno));
    children_prepare();
    drill.mode = options.image ? docker_mode(&options) : process_mode();
    drill_calibrate(&drill);
    drill_run_trials(&drill);

    findings_draw(&findings, &drill);
    if (json && (!report_json(&drill, &findings, json) || fclose(json) != 0))
        fatal("cannot write %s: %s", options.json_path, strerror(errno));
    report_text(&drill, &findings);
    return drill.failed ? 1 : 0;
}
