import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readKubeconfig } from '../../engine/cluster/live/kubeconfig-file.ts';
import { tempFolder } from '../support/git-repo.ts';

test('a kubeconfig is read as PowerShell saves it, or with a comment in Latin-1', async () => {
  const text = '# café\r\nkind: Config\r\ncurrent-context: prod\r\n';
  for (const config of [Buffer.from(`\uFEFF${text}`, 'utf16le'), Buffer.from(text, 'latin1')]) {
    const file = await readKubeconfig(join(tempFolder({ config }), 'config'));
    assert.is(file.currentContext, 'prod');
  }
});

test.run();
