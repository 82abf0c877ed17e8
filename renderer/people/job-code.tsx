import type { ReactNode } from 'react';
import { useCall } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import { Answered, Facts } from '../parts/display.tsx';
import { commandJobOf } from '../workbench/command/command.ts';

/** A job's parameters, and its files as their author wrote them. */
export function JobCode({ id }: { id: string }): ReactNode {
  const program = useCall('jobProgram', { id });
  const params = Object.entries(useCall('job', { id }).data?.params ?? {});
  return (
    <Answered to={program}>
      {(found) => {
        const { name, language, code, sources } = found;
        const files = [...sources];
        if (language === 'command')
          files.unshift({ name: t('command.line'), text: commandJobOf(found).line });
        else if (language === 'streaming' || files.length === 0) files.push({ name, text: code });
        return (
          <div className="stack job-code">
            {params.length > 0 && <Facts facts={params} />}
            {files.map((file, index) => (
              <figure key={index}>
                <figcaption>{file.name}</figcaption>
                <pre className="log" tabIndex={0}>
                  {file.text.trimEnd()}
                </pre>
              </figure>
            ))}
          </div>
        );
      }}
    </Answered>
  );
}
